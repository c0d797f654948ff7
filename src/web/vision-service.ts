import { LanyardError, getErrorMessage, requestUserAction } from '../protocol/rpc/errors.ts';
import type { ModelImage } from '../results/images/model-image.ts';
import { withDeadline } from './request-limits.ts';

const visionTimeoutMs = 120_000;

export interface VisionModel {
  id: string;
  vendor: string;
  name: string;
}

/** The editor's language models. */
export interface VisionService {
  /** Returns the models that accept images, in order of preference. */
  listModels(): Promise<VisionModel[]>;
  /** Rejects with the editor's original error, whose `code` identifies the cause. */
  sendRequest(model: VisionModel, prompt: string, images: ModelImage[], signal: AbortSignal): Promise<string>;
}

/** Returns the model whose id, `vendor/id` or name is `configuredName`, or the first model if that is empty. */
export async function selectVisionModel(vision: VisionService, configuredName: string): Promise<VisionModel> {
  const models = await vision.listModels();
  const expectedName = configuredName.trim().toLowerCase();
  const isExpectedModel = ({ id, vendor, name }: VisionModel) =>
    [id, `${vendor}/${id}`, name].some((alias) => alias.toLowerCase() === expectedName);
  const model = expectedName ? models.find(isExpectedModel) : models[0];
  if (model) return model;
  throw new LanyardError(
    'PROVIDER_FAILED',
    models.length
      ? `The vision model '${configuredName}' is not available.`
      : 'VS Code has no model that accepts images.',
    requestUserAction(
      models.length
        ? `select one with 'Chrome: Configure': ${models.map(({ name }) => name).join(', ')}`
        : "sign in to Copilot or add one, then run 'Chrome: Configure'",
    ),
  );
}

export async function queryVisionModel(
  vision: VisionService,
  ...[model, prompt, images, signal]: Parameters<VisionService['sendRequest']>
) {
  const answer = await withDeadline(visionTimeoutMs, signal, (deadlineSignal) =>
    vision.sendRequest(model, prompt, images, deadlineSignal),
  ).catch((error: unknown) => {
    signal.throwIfAborted();
    throw error instanceof LanyardError ? error : toVisionError(error, model);
  });
  if (!answer.trim())
    throw new LanyardError('PROVIDER_FAILED', `${model.name} returned an empty response.`, { remedy: 'Try again.' });
  return answer.trim();
}

/** The codes are those of `vscode.LanguageModelError`. Copilot reports an exhausted quota in `error.name` instead. */
function toVisionError(error: unknown, { name }: VisionModel): LanyardError {
  const errorKind = error instanceof Error ? `${error.name} ${'code' in error ? String(error.code) : ''}` : '';
  if (errorKind.includes('NoPermissions')) {
    return new LanyardError(
      'DECLINED',
      `Lanyard is not allowed to use ${name}.`,
      requestUserAction('allow it under Accounts, Manage Language Model Access'),
    );
  }
  const summary = /Blocked|Quota/.test(errorKind)
    ? `The quota for ${name} is exhausted, or it is blocked`
    : `${name} failed`;
  return new LanyardError('PROVIDER_FAILED', `${summary} (${getErrorMessage(error)}).`, {
    remedy: "Try later, or ask the user to select another model with 'Chrome: Configure'.",
    cause: error,
  });
}
