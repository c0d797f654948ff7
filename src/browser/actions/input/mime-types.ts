import { Mime } from 'mime/lite';
import otherTypes from 'mime/types/other.js';
import standardTypes from 'mime/types/standard.js';

/** The extensions for which Chrome's built-in table (`net/base/mime_util.cc`) differs from that of `mime`. */
const chromeTypes = {
  'application/gzip': ['gz', 'tgz'],
  'audio/flac': ['flac'],
  'audio/x-m4a': ['m4a'],
  'image/jpeg': ['jpg', 'jfif', 'pjpeg', 'pjp'],
  'multipart/related': ['mht', 'mhtml'],
  'text/xml': ['xml'],
  'video/matroska': ['mkv'],
  'video/mp4': ['mp4', 'm4v'],
  'video/ogg': ['ogv', 'ogm'],
};

const mimeTypes = new Mime(standardTypes, otherTypes).define(chromeTypes, true);

/** Returns the `File.type` that Chrome reports for a file named `fileName`, which is empty if the type is unknown. */
export function getMimeType(fileName: string): string {
  return fileName.includes('.') ? (mimeTypes.getType(fileName) ?? '') : '';
}
