import assert from 'node:assert/strict';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fitImageToModel, computeFitScale } from '../../../src/results/images/model-image.ts';
import { decodeImage, encodeImage, resizePixels } from '../../../src/results/images/pixel-buffer.ts';
import { FileAccess } from '../../../src/safety/files/file-access.ts';
import { visionTool } from '../../../src/tools/vision.ts';
import { createLocalWorkspace } from '../../support/local-workspace.js';
import { useWebToolsFixture } from '../../support/web-tools-fixture.js';

/** Returns an encoded opaque image whose left half is white and whose right half is black. */
function createImage(width, height, mimeType = 'image/png') {
  const data = new Uint8Array(width * height * 4).map((_, offset) => {
    const isAlphaChannel = offset % 4 === 3;
    const isLeftHalf = (offset >> 2) % width < width / 2;
    return isAlphaChannel || isLeftHalf ? 255 : 0;
  });
  return Buffer.from(encodeImage({ width, height, data }, mimeType).bytes);
}

function createGifHeader(width, height) {
  return Buffer.concat([Buffer.from('GIF89a'), Buffer.from(new Uint16Array([width, height, 0, 0]).buffer)]);
}

describe('lanyard_vision', () => {
  const tools = useWebToolsFixture();
  const models = [
    { id: 'one', vendor: 'v', name: 'Model One' },
    { id: 'two', vendor: 'v', name: 'Model Two' },
  ];
  const screenshotBytes = createImage(4, 4);
  let directory;
  let lastRequest;
  before(() => void (directory = realpathSync(mkdtempSync(join(tmpdir(), 'lanyard-vision-')))));
  after(() => rmSync(directory, { recursive: true }));
  const writeWorkspaceFile = (name, bytes) => {
    writeFileSync(join(directory, name), bytes);
    return name;
  };
  const recordModelRequest = async (model, prompt, images) => {
    lastRequest = { model, prompt, images };
    return 'Two halves.';
  };
  const callVision = (input, visionOverrides, settings) =>
    tools.runTool(visionTool, input, {
      settings,
      vision: { listModels: async () => models, sendRequest: recordModelRequest, ...visionOverrides },
      files: new FileAccess(createLocalWorkspace(directory), {}, join(directory, 'home')),
      screenshots: { has: (id) => id === 's1', read: async () => ({ bytes: screenshotBytes, mimeType: 'image/png' }) },
    });

  it('sends files and screenshots to the configured model, and downscales only oversized images', async () => {
    const input = {
      images: ['s1', writeWorkspaceFile('big.png', createImage(2000, 1000))],
      mode: 'compare',
      question: 'Which?',
    };
    assert.match(await callVision(input, {}, { 'vision.model': ' V/Two' }), /^Answer from Model Two.*Two halves/s);
    assert.match(lastRequest.prompt, /^Compare.*Which\?$/s);
    assert.deepEqual(lastRequest.images[0], { bytes: screenshotBytes, mimeType: 'image/png' });
    const { width, height, data } = decodeImage(lastRequest.images[1].bytes);
    assert.deepEqual([width, height, data[767 * 4], data[768 * 4]], [1536, 768, 255, 0]);
  });

  it('reports the cause of invalid input', async () => {
    await assert.rejects(callVision({ images: ['s1'], mode: 'compare' }), /at least two/);
    await assert.rejects(
      callVision({ images: [writeWorkspaceFile('a.png', 'words')] }),
      /a\.png: The file is not an image/,
    );
    await assert.rejects(
      callVision({ images: [writeWorkspaceFile('b.png', createImage(900, 900).subarray(0, 60))] }),
      /not a complete PNG/,
    );
    await assert.rejects(callVision({ images: [writeWorkspaceFile('c.gif', createGifHeader(900, 900))] }), {
      message: /900x900/,
      remedy: /Convert it/,
    });
  });

  it('reports a missing model, denied consent and an exhausted quota', async () => {
    const images = ['s1'];
    const createFailingVision = (fields) => ({
      sendRequest: () => Promise.reject(Object.assign(new Error('no'), fields)),
    });
    await assert.rejects(callVision({ images }, { listModels: async () => [] }), /no model that accepts images/);
    await assert.rejects(callVision({ images }, {}, { 'vision.model': 'x' }), {
      message: /'x' is not available/,
      remedy: /Model One, Model Two/,
    });
    await assert.rejects(callVision({ images }, createFailingVision({ code: 'NoPermissions' })), { code: 'DECLINED' });
    await assert.rejects(
      callVision({ images }, createFailingVision({ code: 'Blocked' })),
      /quota for Model One is exhausted/,
    );
    await assert.rejects(callVision({ images }, createFailingVision({})), /Model One failed \(no\)/);
  });

  describe('images', () => {
    const fitTestImage = (bytes) => fitImageToModel(tools.layer.jobs, bytes);

    it('limits the short and the long side', () => {
      assert.deepEqual(
        [computeFitScale(768, 1568), computeFitScale(1536, 1536), computeFitScale(100, 3136)],
        [1, 0.5, 0.5],
      );
    });

    it('passes through a GIF that is within the limits', async () => {
      assert.deepEqual(await fitTestImage(createGifHeader(9, 9)), {
        bytes: createGifHeader(9, 9),
        mimeType: 'image/gif',
      });
    });

    it('averages pixels when resizing, ignoring the color of transparent pixels', () => {
      const data = Uint8Array.of(200, 0, 0, 255, 0, 255, 0, 0);
      assert.deepEqual([...resizePixels({ width: 2, height: 1, data }, 1, 1).data], [200, 0, 0, 128]);
    });

    it('applies the EXIF orientation when downscaling', async () => {
      const photo = createImage(3136, 16, 'image/jpeg');
      const exifRotate90Segment = 'ffe100224578696600004d4d002a00000008000101120003000000010006000000000000';
      const bytes = Buffer.concat([photo.subarray(0, 2), Buffer.from(exifRotate90Segment, 'hex'), photo.subarray(2)]);
      const { width, height, data } = decodeImage((await fitTestImage(bytes)).bytes);
      assert.deepEqual([width, height, data[0] > 250, data.at(-2) < 5], [8, 1568, true, true]);
    });

    it('rejects an image whose header declares too many pixels', async () => {
      const bytes = createImage(1, 1);
      bytes.writeUInt32BE(100_000_000, 16);
      await assert.rejects(fitTestImage(bytes), { code: 'TOO_LARGE', message: /64 megapixels/ });
    });
  });
});
