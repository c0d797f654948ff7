import { parentPort } from 'node:worker_threads';
import { traceSourceMapJob } from '../browser/logs/sources/trace-job.ts';
import { compareImagesJob } from '../results/images/comparison-job.ts';
import { shrinkImageJob } from '../results/images/model-image.ts';
import { defineJobLoader, serveJobs } from './job-definition.ts';
import { queryCaptureJob } from '../results/query/query-job.ts';
import { bodyToTextJob, htmlToMarkdownJob, pdfToTextJob } from '../web/conversion-jobs.ts';

const jobLoaders = [
  defineJobLoader(compareImagesJob, async () => (await import('../results/images/compare-images.ts')).compareImages),
  defineJobLoader(
    traceSourceMapJob,
    async () => (await import('../browser/logs/sources/trace-positions.ts')).traceOriginalPositions,
  ),
  defineJobLoader(htmlToMarkdownJob, async () => (await import('../web/markdown/convert-html.ts')).convertHtml),
  defineJobLoader(pdfToTextJob, async () => (await import('../web/pdf-text.ts')).extractPdfText),
  defineJobLoader(bodyToTextJob, async () => (await import('../web/fetch/read-body.ts')).extractBodyText),
  defineJobLoader(shrinkImageJob, async () => (await import('../results/images/pixel-buffer.ts')).shrinkImage),
  defineJobLoader(queryCaptureJob, async () => (await import('../results/query/query-capture.ts')).queryCapture),
];

if (parentPort) serveJobs(parentPort, jobLoaders);
