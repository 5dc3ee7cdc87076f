// A queue as a linked list. Programs enqueue millions of launches, and `shift` on so long an array takes linear time.

interface Link<T> {
  readonly item: T;
  next: Link<T> | undefined;
}

export class Fifo<T> {
  private head: Link<T> | undefined;
  private tail: Link<T> | undefined;

  get first(): T | undefined {
    return this.head?.item;
  }

  push(item: T): void {
    const link = { item, next: undefined };
    if (this.tail) this.tail.next = link;
    else this.head = link;
    this.tail = link;
  }

  shift(): T | undefined {
    const { first } = this;
    this.head = this.head?.next;
    if (!this.head) this.tail = undefined;
    return first;
  }

  *[Symbol.iterator](): Iterator<T> {
    for (let link = this.head; link; link = link.next) yield link.item;
  }
}
