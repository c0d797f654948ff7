/** The 30 s timeout of a navigation or a step, plus 5 s for the secret scan that follows it. */
const maxCallMs = 35_000;
const maxRecoveryMs = 2000;
const maxHeapGrowthBytes = { host: 2 * 2 ** 20, worker: 2 ** 20, page: 2 ** 20 };

const sortDurations = (samples) => samples.map(({ durationMs }) => Math.round(durationMs)).sort((a, b) => a - b);
const getQuantile = (durations, quantile) => durations[Math.floor((durations.length - 1) * quantile)];
const formatMegabytes = (bytes) => (bytes / 2 ** 20).toFixed(1);

function formatCounts(names) {
  const formatCount = (name) => `${names.filter((other) => other === name).length} ${name}`;
  return [...new Set(names)].sort().map(formatCount).join(', ');
}

/**
 * Returns a message for each exceeded time or heap bound. These bounds need a long run, and a slow or loaded machine
 * can exceed them.
 */
export function findExceededBounds({ calls, recoveries, heaps, timeouts }) {
  const hasHeapGrown = (component) =>
    heaps.length > 1 && heaps.at(-1)[component] - heaps[0][component] > maxHeapGrowthBytes[component];
  return [
    ...timeouts,
    ...calls
      .filter(({ durationMs }) => durationMs > maxCallMs)
      .map(({ durationMs }) => `A call took ${Math.round(durationMs)} ms (maxCallMs=${maxCallMs}).`),
    ...recoveries
      .filter(({ durationMs }) => durationMs > maxRecoveryMs)
      .map(({ name, durationMs }) => `${name}: recovered in ${Math.round(durationMs)} ms.`),
    ...Object.keys(maxHeapGrowthBytes)
      .filter(hasHeapGrown)
      .map(
        (component) =>
          `The ${component}'s heap grew by more than ${formatMegabytes(maxHeapGrowthBytes[component])} MB.`,
      ),
  ];
}

export function formatMetrics({ calls, inputs, recoveries, heaps, skipped }) {
  const durations = sortDurations(calls);
  const formatRecovery = (name) => {
    const recoveryDurations = sortDurations(recoveries.filter((other) => other.name === name));
    return `${name}, ${recoveryDurations.length} times: recovered in ${getQuantile(recoveryDurations, 0.5)} ms, at most ${getQuantile(recoveryDurations, 1)} ms`;
  };
  return [
    `${calls.length} calls: median ${getQuantile(durations, 0.5)} ms, 99th percentile ${getQuantile(durations, 0.99)} ms, longest ${getQuantile(durations, 1)} ms`,
    `Errors: ${formatCounts(calls.flatMap(({ error }) => error ?? []))}`,
    `${inputs.length} inputs, reported as: ${formatCounts(inputs)}`,
    ...[...new Set(recoveries.map(({ name }) => name))].sort().map(formatRecovery),
    ...skipped.map((name) => `${name}: skipped, because this system allows no tmpfs in a mount namespace`),
    ...Object.keys(maxHeapGrowthBytes).map(
      (component) =>
        `Heap of the ${component} after each pass, in MB: ${heaps.map((heap) => formatMegabytes(heap[component])).join(', ')}`,
    ),
  ];
}
