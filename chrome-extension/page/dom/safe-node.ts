const formPrototype: object = HTMLFormElement.prototype;
// Reading a named property is faster than `instanceof`, `Object.getPrototypeOf` or a symbol key, which slow a DOM walk.
Object.defineProperty(formPrototype, 'isLanyardForm', { value: true });
Object.defineProperty(Node.prototype, 'isLanyardForm', { value: false });

/**
 * A form's fields shadow its members, even in an isolated world and even if the member is an own property: with
 * `<input name="matches">`, `form.matches` is that input. For a form, this returns a proxy that takes each member from
 * the prototype. Any other `value` is returned as is. Named elements shadow the members of `document` only in the main
 * world.
 *
 * Page code does not call this function: `scripts/form-safe-access.js` inserts it at each member access on an element.
 */
export function asSafeNode(value?: { isLanyardForm?: boolean } | null): unknown {
  return value?.isLanyardForm ? createFormProxy(value) : value;
}

function createFormProxy(form: object): object {
  return new Proxy(formPrototype, {
    get(prototype, key) {
      const member: unknown = Reflect.get(prototype, key, form);
      return typeof member === 'function' ? member.bind(form) : member;
    },
    set: (prototype, key, value) => Reflect.set(prototype, key, value, form),
  });
}
