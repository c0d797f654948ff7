/** Injects faults into the transport between the engine and the companion of `profile`, and observes its messages. */
export class TransportFaultInjector {
  #profile;

  constructor(profile) {
    this.#profile = profile;
  }

  /**
   * Replaces each call of the companion's `method` with `interceptor(forwardCall, params)`. Returns a function that
   * removes the interceptor. A profile has at most one interceptor.
   */
  interceptCalls(method, interceptor) {
    const profile = this.#profile;
    const { call } = Object.getPrototypeOf(profile);
    profile.call = async (calledMethod, params, options) => {
      const forwardCall = () => call.call(profile, calledMethod, params, options);
      return calledMethod === method ? interceptor(forwardCall, params) : forwardCall();
    };
    return () => {
      delete profile.call;
    };
  }

  /** Like `interceptCalls`, for one call. */
  interceptNextCall(method, interceptor) {
    const removeInterceptor = this.interceptCalls(method, (...args) => {
      removeInterceptor();
      return interceptor(...args);
    });
  }

  /** Delivers a notification that the companion did not send. */
  injectNotification(kind, params) {
    this.#profile.notifications.emit({ kind, params });
  }

  closeConnection() {
    this.#profile.connection.close();
  }

  /** Returns an array that collects the raw text of every later message on the current connection. */
  recordReceivedMessages() {
    const { rpc } = this.#profile.connection;
    const { receive } = Object.getPrototypeOf(rpc);
    const messages = [];
    rpc.receive = (text) => {
      messages.push(text);
      receive.call(rpc, text);
    };
    return messages;
  }
}
