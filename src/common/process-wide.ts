/** One value for the whole process, whichever copy of this package asks, and across /reload. */
export function processWide<Value>(name: string, create: () => Value): Value {
  const holder = globalThis as Record<symbol, unknown>;
  const key = Symbol.for(`pi-tether.${name}`);
  holder[key] ??= create();
  return holder[key] as Value;
}
