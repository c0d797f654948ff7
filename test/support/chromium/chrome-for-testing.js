import { ZipFile } from 'yazl';

/**
 * Serves a Chrome for Testing version index and its Linux archives on `server`, and returns the index URL. `files` maps
 * each path in the archive to its text, or to `{ linkTo }` for a symlink.
 */
export function serveChromeForTesting(server, files, version = '150.0.1.2') {
  const downloads = ['linux64', 'linux-arm64'].map((platform) => {
    const sendArchive = (_request, response) => {
      const zip = new ZipFile();
      for (const [name, content] of Object.entries(files)) {
        const mode = content.linkTo ? 0o120777 : 0o100755;
        zip.addBuffer(Buffer.from(content.linkTo ?? content), `chrome-${platform}/${name}`, { mode });
      }
      zip.outputStream.pipe(response);
      zip.end();
    };
    return { platform, url: server.addRoute(`/${platform}.zip`, sendArchive, '127.0.0.1') };
  });
  const body = JSON.stringify({ channels: { Stable: { version, downloads: { chrome: downloads } } } });
  return server.addRoute('/versions.json', { body }, '127.0.0.1');
}
