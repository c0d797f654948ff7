// Generates files from the tool definitions. With --check, it writes nothing and fails if a file is stale.
import { readFile, writeFile } from 'node:fs/promises';
import { tools } from '../src/tools/tool-list.ts';
import { getInputSchema } from '../src/tools/pipeline/tool-input.ts';

const rootUrl = new URL('..', import.meta.url);
const manifest = JSON.parse(await readFile(new URL('package.json', rootUrl), 'utf8'));

const languageModelTools = tools.map((tool) => ({
  name: tool.name,
  toolReferenceName: tool.name,
  displayName: tool.title,
  userDescription: tool.title,
  modelDescription: tool.description,
  canBeReferencedInPrompt: true,
  icon: tool.access === 'open' ? '$(search)' : '$(browser)',
  inputSchema: getInputSchema(tool),
}));

const leaseRequirements = { open: 'no lease', read: 'a lease', act: 'a lease that is not read-only' };
const escapeTableCell = (text) => text.replaceAll('|', '\\|');
const formatFieldType = (field) =>
  field.enum?.map((option) => `\`${option}\``).join(', ') ??
  (field.items ? `list of ${field.items.type}s` : field.type);

function formatSchemaRows({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([name, field]) => [
    `| \`${prefix}${name}\`${required.includes(name) ? ' (required)' : ''} | ${formatFieldType(field)} | ${escapeTableCell(field.description ?? '')} |`,
    ...formatSchemaRows(field.items ?? {}, `${name}[].`),
  ]);
}

const referenceSections = [
  '# Tools',
  '<!-- Written by `npm run generate` from src/tools. -->',
  'Each description is the one that models get. [Pages and actions](pages.md) explains targets, steps, snapshots and reports.',
  ...tools.flatMap((tool) => [
    `## ${tool.name}`,
    `${tool.title}. Needs ${leaseRequirements[tool.access]}.`,
    `\`\`\`text\n${tool.description}\n\`\`\``,
    ['| Input | Type | Notes |', '|---|---|---|', ...formatSchemaRows(getInputSchema(tool))].join('\n'),
  ]),
];

const generatedFiles = {
  'package.json': JSON.stringify(
    { ...manifest, contributes: { ...manifest.contributes, languageModelTools } },
    null,
    2,
  ),
  'docs/tools.md': referenceSections.join('\n\n'),
};

for (const [path, text] of Object.entries(generatedFiles)) {
  const fileUrl = new URL(path, rootUrl);
  if ((await readFile(fileUrl, 'utf8').catch(() => '')) === `${text}\n`) continue;
  if (!process.argv.includes('--check')) await writeFile(fileUrl, `${text}\n`);
  else {
    console.error(`${path} is stale. Run: npm run generate`);
    process.exitCode = 1;
  }
}
