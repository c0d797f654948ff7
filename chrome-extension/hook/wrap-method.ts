type MethodWrapper = (callNative: (args?: unknown[]) => unknown, args: unknown[], receiver: unknown) => unknown;

const { apply } = Reflect;

/** Routes calls of `owner[methodName]` through `wrapper`. Does nothing if this context lacks the API. */
export function wrapMethod(owner: object | undefined, methodName: string, wrapper: MethodWrapper): void {
  const native: unknown = owner && Reflect.get(owner, methodName);
  if (!owner || typeof native !== 'function') return;
  const proxy = new Proxy(native, {
    apply: (target, receiver, args: unknown[]) =>
      wrapper((nativeArgs = args) => apply(target, receiver, nativeArgs), args, receiver),
  });
  Reflect.set(owner, methodName, proxy);
}

/** Returns the global interface `name`, which insecure contexts and some platforms lack. */
export function findInterface(name: string): { prototype: object } | undefined {
  return Reflect.get(window, name) as { prototype: object } | undefined;
}
