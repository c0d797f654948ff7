import { installDependencies } from './dependencies.js';
import { withDisplay } from './display.js';
import { runProcess, runScript } from './subprocess.js';

await runScript(async () => {
  await installDependencies();
  const { buildSoakCommand } = await import('../test/stress/soak/small-disk.js');
  const [program, ...args] = buildSoakCommand(process.argv.slice(2));
  return withDisplay((env) => runProcess(program, args, { env }));
});
