const { readdirSync } = require('node:fs');
const { join } = require('node:path');
const { Mocha } = require('mocha');

/** Runs every `*.host.cjs` in the extension host. Returns the passed tests' titles, or rejects if a test failed. */
exports.run = async function run() {
  const mocha = new Mocha({ timeout: 60_000, failZero: true });
  for (const file of readdirSync(__dirname)) if (file.endsWith('.host.cjs')) mocha.addFile(join(__dirname, file));
  const passedTitles = [];
  const failureMessages = [];
  const failureCount = await new Promise((resolve) => {
    mocha
      .run(resolve)
      .on('pass', (test) => passedTitles.push(test.fullTitle()))
      .on('fail', (test, error) => failureMessages.push(`${test.fullTitle()}: ${error.stack}`));
  });
  if (failureCount > 0)
    throw new Error(`${failureCount} tests failed in the extension host.\n\n${failureMessages.join('\n\n')}`);
  return passedTitles;
};
