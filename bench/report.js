const formatNumber = (value) => value.toLocaleString('en', { maximumFractionDigits: Math.abs(value) < 10 ? 1 : 0 });

const printLine = ([firstCell, ...otherCells]) =>
  console.log(`| ${[firstCell.padEnd(44), ...otherCells.map((cell) => cell.padEnd(32))].join(' | ')} |`);

function formatOutcome(outcome) {
  if (!outcome) return '';
  if (outcome.failure) return 'failed';
  const { medianMs, minMs, maxMs, tokenCount, callCount } = outcome;
  const durationText = `${formatNumber(medianMs)} (${formatNumber(minMs)}–${formatNumber(maxMs)})`;
  return `${durationText}, ${formatNumber(tokenCount)} tok${callCount > 1 ? `, ${callCount} calls` : ''}`;
}

/** Formats the median duration of the fastest successful peer, divided by that of `lanyardOutcome`. */
function formatRatioCells([lanyardOutcome], baselineOutcomes) {
  const peerOutcomes = baselineOutcomes.filter((outcome) => outcome?.client.isPeer && !outcome.client.isBareCdp);
  if (peerOutcomes.length === 0) return [];
  const peerDurations = peerOutcomes.flatMap(({ medianMs }) => medianMs ?? []);
  return [
    lanyardOutcome.failure || peerDurations.length === 0
      ? ''
      : `${(Math.min(...peerDurations) / lanyardOutcome.medianMs).toFixed(2)}×`,
  ];
}

export function printHeader(clients) {
  const titles = [
    'Case',
    ...clients.map(({ name }) => name),
    ...(clients.some(({ isPeer }) => isPeer) ? ['Best peer ÷ Lanyard'] : []),
  ];
  printLine(titles);
  printLine(titles.map(() => '---'));
}

export function printRow({ name }, outcomes, baselineOutcomes = outcomes) {
  printLine([name, ...outcomes.map(formatOutcome), ...formatRatioCells(outcomes, baselineOutcomes)]);
  for (const { client, failure } of outcomes.filter((outcome) => outcome?.failure))
    console.error(`  ${client.name}, ${failure.replaceAll(/\s+/g, ' ').slice(0, 400)}`);
}

export function printMetrics(metrics, prefix = '') {
  for (const [name, value] of Object.entries(metrics)) {
    if (typeof value === 'number') console.log(`- ${prefix}${name}: ${Number(value.toFixed(2))}`);
    else printMetrics(value, `${prefix}${name}, `);
  }
}
