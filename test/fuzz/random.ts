// A seeded source of choices, for generators that make too many to go through fast-check's combinators.

export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed, 0x2545f491) ^ 0x5bd1e995;
  }

  /** A counter, scrambled by multiplying and folding the high bits down. */
  below(limit: number): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = this.state;
    for (let round = 0; round < 3; round++) bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
    return Math.floor((((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32) * limit);
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** Runs one of the actions, each as often as its weight says. */
  weighted<T>(actions: readonly (readonly [number, () => T])[]): T {
    let ticket = this.below(actions.reduce((total, [weight]) => total + weight, 0));
    for (const [weight, action] of actions) {
      ticket -= weight;
      if (ticket < 0) return action();
    }
    throw new Error("every weight is zero");
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.below(left.length), 1)[0]);
  }
}
