// npm run bench [hadoop|peers|rows [PATTERN] | spark | s3 | scaling | other | panel]: prints the tables of
// docs/performance.md.
import os from 'node:os';
import { BROWSER_TOOLS, findBrowserTools } from '../support/code-server';
import { prepareHadoop } from '../support/hadoop';
import { compareWithHadoop } from './against-hadoop';
import { compareWithPeers } from './against-peers';
import { compareWithSpark } from './against-spark';
import { measureOtherJobs, measureScaling } from './command-line';
import { generateData } from './data';
import { benchmarkPanel } from './panel';
import { benchmarkRowFormats } from './rows';
import { benchmarkS3 } from './s3';

async function main([part, pattern = '']: string[]) {
  const isSelected = (name: string) => part === undefined || part === name;
  const hadoop = await prepareHadoop();
  await generateData(hadoop);
  console.log(`${os.cpus()[0].model}, ${os.availableParallelism()} cores, Node ${process.version}`);
  if (isSelected('hadoop')) compareWithHadoop(hadoop, new RegExp(pattern, 'i'));
  if (isSelected('peers')) compareWithPeers(hadoop, new RegExp(pattern, 'i'));
  if (isSelected('rows')) await benchmarkRowFormats(new RegExp(pattern, 'i'));
  if (isSelected('spark')) compareWithSpark();
  if (isSelected('s3')) await benchmarkS3();
  if (isSelected('scaling')) measureScaling();
  if (isSelected('other')) measureOtherJobs(hadoop);
  if (isSelected('panel'))
    await (findBrowserTools() && process.platform === 'linux'
      ? benchmarkPanel(hadoop)
      : console.log(`\nTiming the panel needs Linux, ${BROWSER_TOOLS}.`));
}

void main(process.argv.slice(2));
