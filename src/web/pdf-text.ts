import { extractText, getDocumentProxy } from 'unpdf';
import { LanyardError, getErrorMessage } from '../protocol/rpc/errors.ts';

export async function extractPdfText({ bytes }: { bytes: Uint8Array }): Promise<string[]> {
  try {
    // PDF.js rejects a Buffer, and logs to the console unless `verbosity` is 0.
    const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    const { text } = await extractText(pdf).finally(() => pdf.destroy());
    return text.map((page) => page.trim());
  } catch (error) {
    if (error instanceof Error && error.name === 'PasswordException') {
      throw new LanyardError('FILE_ERROR', 'The PDF is protected by a password.', {
        remedy: 'Ask the user for an unprotected copy.',
      });
    }
    throw new LanyardError('FILE_ERROR', `The PDF cannot be read: ${JSON.stringify(getErrorMessage(error))}`, {
      cause: error,
    });
  }
}
