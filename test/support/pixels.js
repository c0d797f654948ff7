import { decodeImage } from '../../src/results/images/pixel-buffer.ts';

export function getImageSize({ bytes }) {
  const { width, height } = decodeImage(bytes);
  return [width, height];
}

export function getPixelColor({ bytes }, x, y) {
  const { width, data } = decodeImage(bytes);
  const offset = (Math.round(y) * width + Math.round(x)) * 4;
  return [...data.subarray(offset, offset + 3)];
}

/** Returns the centroid and the count of the pixels that are within 8 of `color` in each channel. */
export function findColorCentroid({ bytes }, color) {
  const { width, data } = decodeImage(bytes);
  const centroid = { x: 0, y: 0, count: 0 };
  for (let index = 0; index < data.length / 4; index++) {
    if (color.some((channelValue, channel) => Math.abs(data[index * 4 + channel] - channelValue) > 8)) continue;
    centroid.x += index % width;
    centroid.y += Math.floor(index / width);
    centroid.count++;
  }
  return {
    x: Math.round(centroid.x / centroid.count),
    y: Math.round(centroid.y / centroid.count),
    count: centroid.count,
  };
}
