// A live cluster's events, for whoever has subscribed.
import type { Engine } from "../../../engine/logarium.js";
import type { EventView } from "../../engine/types.js";

interface Subscriber {
  listener: (events: EventView[]) => void;
  withRoutine: boolean;
  nextId: number;
}

export class EventFeed {
  readonly #subscribers = new Set<Subscriber>();

  constructor(private readonly ask: <T>(question: (engine: Engine) => T) => T) {}

  subscribe(listener: Subscriber["listener"], withRoutine: boolean): () => void {
    const subscriber = { listener, withRoutine, nextId: this.ask((engine) => engine.nextEventId()) };
    this.#subscribers.add(subscriber);
    return () => this.#subscribers.delete(subscriber);
  }

  /** After each tick, since the engine forgets old events. Gives the functions that tell the new ones. */
  gather(): (() => void)[] {
    return [...this.#subscribers].flatMap((subscriber) => {
      const events = this.ask((engine) => {
        const first = subscriber.nextId;
        subscriber.nextId = engine.nextEventId();
        const count = subscriber.nextId - first;
        return count > 0 ? engine.events(first, subscriber.withRoutine, count) : [];
      });
      return events.length > 0 ? [() => subscriber.listener(events)] : [];
    });
  }
}
