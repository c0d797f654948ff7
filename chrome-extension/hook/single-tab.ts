/** Redirects `window.open`, links and forms that target a new tab to the current tab. For the isolated browser. */
export function enforceSingleTab(): void {
  window.open = new Proxy(window.open, {
    apply(native, receiver, [url, name, ...rest]: unknown[]) {
      const targetsFrame = typeof name === 'string' && (/^_(self|parent|top)$/.test(name) || name in window.frames);
      return Reflect.apply(native, receiver, targetsFrame ? [url, name, ...rest] : [url, '_self']) as unknown;
    },
  });
  const rewriteBlankTarget = (event: Event): void => {
    const source = event
      .composedPath()
      .find((node) => node instanceof HTMLAnchorElement || node instanceof HTMLFormElement);
    const target = source?.getAttribute('target') ?? document.querySelector('base')?.target;
    if (target === '_blank') source?.setAttribute('target', '_self');
  };
  for (const type of ['click', 'submit']) addEventListener(type, rewriteBlankTarget, true);
}
