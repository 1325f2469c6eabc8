// Compares the time to plan a DataFrame's partitions with Spark's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { createSparkSetup, SPARK_ORACLE_SCRIPT } from '../support/spark';
import { CLI } from '../support/tools';
import { getDataPath } from './data';
import {
  computeMedian,
  formatMs,
  ROUNDS,
  printRow,
  printTableHeader,
  measureNode,
  measureProcess,
} from './measure';

const NAME = 'Plan 100,000 files with `spark.read.text`';
const TARGET = 5;

export function compareWithSpark() {
  printTableHeader('Against Spark', 'Job', 'Ours', 'Spark', 'Ratio', 'Target', 'Our memory');
  const spark = createSparkSetup();
  if (!spark) return printRow(NAME, 'Spark is not installed');
  const responsePath = path.join(spark.options.cwd, 'response');
  const request = JSON.stringify(['count_partitions', { path: getDataPath('directory') }]);
  const runs = Array.from({ length: ROUNDS }, () => ({
    ours: measureNode(
      [CLI, 'splits', getDataPath('directory'), '--format', 'spark.read.text', '--json'],
      true,
    ),
    peer: measureProcess(
      spark.python,
      [SPARK_ORACLE_SCRIPT, request, responsePath],
      false,
      spark.options.env,
    ),
  }));
  assert.equal(
    runs[0].ours.stdout.trim().split('\n').length,
    JSON.parse(fs.readFileSync(responsePath, 'utf8')),
  );
  const [ourMs, sparkMs] = [
    computeMedian(runs.map((run) => run.ours.time)),
    computeMedian(runs.map((run) => run.peer.time)),
  ];
  printRow(
    NAME,
    formatMs(ourMs),
    formatMs(sparkMs),
    `**${(sparkMs / ourMs).toFixed(2)}**`,
    `${TARGET}${sparkMs / ourMs < TARGET ? ', missed' : ''}`,
    `${Math.max(...runs.map((run) => run.ours.memory))} MB`,
  );
}
