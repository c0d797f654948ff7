import { MIMEType } from 'node:util';
import { decodeBuffer } from 'encoding-sniffer';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { type ResponseBody, joinPdfPages, type DocumentText } from '../conversion-jobs.ts';
import { convertHtml } from '../markdown/convert-html.ts';
import { decodeText } from './decode-text.ts';

export async function extractBodyText({ bytes, url, contentType }: ResponseBody): Promise<DocumentText> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const mimeType = parseMimeType(contentType);
  // Servers often send a PDF with a generic content type, so the file signature is checked too.
  if (mimeType?.essence === 'application/pdf' || buffer.toString('latin1', 0, 5) === '%PDF-') {
    const { extractPdfText } = await import('../pdf-text.ts');
    return { text: joinPdfPages(await extractPdfText({ bytes })) };
  }
  const isHtml = mimeType ? /^x?html(\+xml)?$/.test(mimeType.subtype) : hasLeadingHtmlTag(buffer);
  const { text, guessedEncoding } = decodeText(buffer, {
    charset: mimeType?.params.get('charset') ?? undefined,
    isHtml,
  });
  if (isHtml) {
    const { title, markdown, requirement } = convertHtml({ html: text, url });
    return { title, text: markdown, requirement, guessedEncoding };
  }
  if (text.includes('\0')) {
    const typeLabel = mimeType ? JSON.stringify(mimeType.essence) : 'binary data';
    throw new LanyardError('INVALID_INPUT', `This is ${typeLabel}, not a page, a PDF or text.`, {
      remedy: 'Open it with chrome_navigate.',
    });
  }
  return { text: text.replace(/\r\n?/g, '\n'), guessedEncoding };
}

function hasLeadingHtmlTag(buffer: Buffer): boolean {
  return /^\s*<(!doctype html|html)/i.test(decodeBuffer(buffer.subarray(0, 4096)));
}

function parseMimeType(contentType: string): MIMEType | undefined {
  try {
    return new MIMEType(contentType);
  } catch {
    return undefined;
  }
}
