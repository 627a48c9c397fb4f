export const counting = (count: number): number[] => Array.from({ length: count }, (_, at) => at);

/** The nearest of `count` positions. */
export const within = (at: number, count: number): number => Math.max(0, Math.min(at, count - 1));

export function amount(value: number, digits = 4): string {
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e7)) return value.toExponential(Math.min(digits - 1, 2));
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

export const percent = (share: number): string => `${Math.round(100 * share)}%`;
