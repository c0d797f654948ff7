import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CaptureStore } from '../../../src/results/storage/capture-store.ts';
import { renderResult } from '../../../src/results/render-result.ts';
import { Redactor } from '../../../src/safety/redaction/redactor.ts';
import { overflowQueryTool } from '../../../src/tools/overflow-query.ts';
import { createJobRunner } from './job-runner.js';
import { parseCaptureId } from './result-parsers.js';

/**
 * Creates the real capture store, redactor and job runner in a temporary directory. `renderOutput` renders a
 * `ToolOutput`, and `queryCapture` calls overflow_query. `limits` is passed to `CaptureStore`.
 */
export function createResultLayer(limits) {
  const root = mkdtempSync(join(tmpdir(), 'lanyard-results-'));
  const captureDirectory = join(root, 'captures');
  const dependencies = {
    captures: new CaptureStore(captureDirectory, limits),
    redactor: new Redactor(),
    jobs: createJobRunner(),
  };
  const createCallContext = (options) => ({
    ...dependencies,
    agentId: 'ann',
    tool: 'chrome_extract',
    budgetBytes: 8000,
    ...options,
  });
  const renderOutput = (output, options) => renderResult(output, createCallContext(options));
  return {
    ...dependencies,
    captureDirectory,
    renderOutput,
    queryCapture: async (input, options) =>
      renderOutput(
        await overflowQueryTool.run(overflowQueryTool.input.parse(input), createCallContext(options)),
        options,
      ),
    storeCapture: async (body, format) => parseCaptureId((await renderOutput({ body, format, view: 'capture' })).text),
    async close() {
      dependencies.jobs.dispose();
      await dependencies.captures.clear();
      rmSync(root, { recursive: true, force: true });
    },
  };
}
