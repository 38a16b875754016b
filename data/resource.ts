/** @internal What has a `dispose` method, which `using` calls too. */
export abstract class Resource implements Disposable {
  abstract dispose(): void;

  [Symbol.dispose](): void {
    this.dispose();
  }
}
