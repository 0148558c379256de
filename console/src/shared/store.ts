import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside any component, which components can follow. */
export function createStore<T>(initial: T) {
  let value = initial;
  const followers = new Set<(value: T) => void>();
  return {
    get: () => value,
    set(next: T) {
      value = next;
      for (const follow of followers) follow(next);
    },
    useValue(): T {
      const [, follow] = useState(value);
      useLayoutEffect(() => {
        followers.add(follow);
        follow(value);
        return () => void followers.delete(follow);
      }, []);
      return value;
    },
  };
}
