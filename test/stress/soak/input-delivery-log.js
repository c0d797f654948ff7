import { parseStepOutcomes } from '../../support/results/result-parsers.js';

const allowedDeliveryCounts = { ran: [1], unknown: [0, 1], 'not run': [0] };

/** Compares the outcome that Lanyard reported for each input with the deliveries that the fixture server recorded. */
export class InputDeliveryLog {
  entries = [];
  #latestEntryByInput = new Map();
  #unexpectedInputs = [];

  /**
   * Registers the inputs of one call, and returns a callback that records the call's result. An id in `inputIds` is
   * reused only many calls later, so a delivery belongs to the latest entry with that id.
   */
  expectInputs(host, inputIds) {
    const entries = inputIds.map((inputId) => ({
      input: `${host} ${inputId}`,
      deliveryCount: 0,
      reportedOutcome: 'unknown',
    }));
    for (const entry of entries) this.#latestEntryByInput.set(entry.input, entry);
    this.entries.push(...entries);
    return (result, activeFault) =>
      parseStepOutcomes(result, inputIds.length).forEach((reportedOutcome, index) =>
        Object.assign(entries[index], {
          reportedOutcome,
          activeFault,
          stepNumber: index + 1,
          resultText: result?.text.slice(0, 400),
        }),
      );
  }

  recordDelivery(host, inputId) {
    const entry = this.#latestEntryByInput.get(`${host} ${inputId}`);
    if (entry) entry.deliveryCount++;
    else this.#unexpectedInputs.push(`${host} received an input that no step sent: ${inputId}`);
  }

  listViolations() {
    const mismatches = this.entries.filter(
      ({ reportedOutcome, deliveryCount }) => !allowedDeliveryCounts[reportedOutcome].includes(deliveryCount),
    );
    const formatViolation = ({ input, stepNumber, reportedOutcome, deliveryCount, activeFault, resultText }) =>
      `${input} (step ${stepNumber}, ${activeFault}) was reported as ${reportedOutcome}, and was delivered ${deliveryCount} times: ${resultText}`;
    return [...this.#unexpectedInputs, ...mismatches.map(formatViolation)];
  }
}
