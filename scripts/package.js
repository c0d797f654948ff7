import { installDependencies } from './dependencies.js';
import { runScript } from './subprocess.js';
import { buildVsix } from './vsix.js';

await runScript(async () => {
  await installDependencies();
  await buildVsix();
});
