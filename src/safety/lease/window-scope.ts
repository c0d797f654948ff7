/** Holds the resources that outlive a lease, and disposes them when the window closes. */
export class WindowScope {
  private readonly disposers: (() => unknown)[] = [];

  /** Calls `disposeResource` with `resource` when the window closes. Returns `resource`. */
  addResource<Resource>(resource: Resource, disposeResource: (resource: Resource) => unknown): Resource {
    this.disposers.push(() => disposeResource(resource));
    return resource;
  }

  /**
   * Disposes the resources sequentially, newest first, so that each is disposed before its dependencies. If any fails,
   * rejects with the first error after disposing the rest.
   */
  async dispose(): Promise<void> {
    const errors: unknown[] = [];
    for (const disposer of this.disposers.toReversed()) {
      try {
        await disposer();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length) throw errors[0];
  }
}
