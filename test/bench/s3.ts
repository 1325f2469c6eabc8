// Benchmarks reading and planning on S3, through a proxy that adds round-trip latency to each request.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { startProxy } from '../support/proxy';
import { getCredentialsEnvironment, TEST_CREDENTIALS, MINIO, startS3 } from '../support/s3';
import { CLI } from '../support/tools';
import { getDataPath } from './data';
import { computeMedian, formatMs, ROUNDS, printRow, printTableHeader, measureNode } from './measure';

const delayMs = 50;
const RANGE_BYTES = 8 * 2 ** 20;
const MAX_BYTES_PER_SECOND = 90e6;
const RECURSIVE_FLAGS = ['-D', 'mapreduce.input.fileinputformat.input.dir.recursive=true'];

type LatencyProxy = Awaited<ReturnType<typeof startProxy>>;

function measureCliThroughProxy(proxy: LatencyProxy, args: string[]) {
  proxy.takeCounts();
  const runs = Array.from({ length: ROUNDS }, () =>
    measureNode([CLI, ...args], true, getCredentialsEnvironment(proxy.endpoint)),
  );
  return {
    time: computeMedian(runs.map(({ time }) => time)),
    memory: `${Math.max(...runs.map(({ memory }) => memory))} MB`,
    requests: Math.round(proxy.takeCounts().requests / ROUNDS),
    stdout: runs[0].stdout,
  };
}

/**
 * Returns the median milliseconds to download `length` bytes in ranges of `rangeBytes`. The bytes are
 * discarded, and no process is started.
 */
async function measureDownload({ endpoint }: LatencyProxy, length: number, rangeBytes: number) {
  const client = new S3Client({
    endpoint,
    region: 'us-east-1',
    credentials: { ...TEST_CREDENTIALS },
    forcePathStyle: true,
  });
  const timesMs: number[] = [];
  while (timesMs.length < ROUNDS) {
    const startTimeMs = performance.now();
    for (let offset = 0; offset < length; offset += rangeBytes) {
      const Range = `bytes=${offset}-${Math.min(length, offset + rangeBytes) - 1}`;
      const { Body } = await client.send(new GetObjectCommand({ Bucket: 'bench', Key: '1GB', Range }));
      await finished((Body as Readable).resume());
    }
    timesMs.push(performance.now() - startTimeMs);
  }
  client.destroy();
  return computeMedian(timesMs);
}

async function benchmarkCounting(endpoint: string) {
  const { size } = fs.statSync(getDataPath('1GB'));
  const sumRecordCounts = (stdout: string) =>
    stdout.match(/\d+$/gm)!.reduce((sum, count) => sum + Number(count), 0);
  const expected = sumRecordCounts(measureNode([CLI, 'count', getDataPath('1GB')], true).stdout);
  printTableHeader(
    'Counting 1 GB on S3',
    'Each connection',
    'Download',
    'Ours',
    'Download',
    'Ratio',
    'Target',
    'Our memory',
  );
  for (const bytesPerSecond of [Infinity, MAX_BYTES_PER_SECOND]) {
    const proxy = await startProxy(endpoint, { delayMs, bytesPerSecond });
    const cliResult = measureCliThroughProxy(proxy, ['count', 's3://bench/1GB']);
    assert.equal(sumRecordCounts(cliResult.stdout), expected);
    for (const [name, rangeBytes] of Object.entries({ 'Range after range': RANGE_BYTES, 'One GET': size })) {
      const downloadTimeMs = await measureDownload(proxy, size, rangeBytes);
      const rate = bytesPerSecond === MAX_BYTES_PER_SECOND ? `${MAX_BYTES_PER_SECOND / 1e6} MB/s` : 'No cap';
      const ratio = downloadTimeMs / cliResult.time;
      printRow(
        rate,
        name,
        formatMs(cliResult.time),
        formatMs(downloadTimeMs),
        `**${ratio.toFixed(1)}**`,
        ratio < 2 ? '2, missed' : 2,
        cliResult.memory,
      );
    }
    await proxy.stop();
  }
}

async function benchmarkPlanning(endpoint: string) {
  const proxy = await startProxy(endpoint, { delayMs });
  printTableHeader('10,000 objects in 1,000 partitions', 'Job', 'Time', 'Target', 'Requests', 'Our memory');
  const jobs: [string, string[], number?][] = [
    ['Plan, recursively', ['splits', 's3://bench/table', ...RECURSIVE_FLAGS], 3000],
    ['Plan with `spark.read.text`', ['splits', 's3://bench/table', '--format', 'spark.read.text'], 3000],
    ['Plan `dt=*/*`', ['splits', 's3://bench/table/dt=*/*'], 3000],
    ['Count', ['count', 's3://bench/table', ...RECURSIVE_FLAGS]],
  ];
  for (const [name, args, maxTimeMs] of jobs) {
    const { time, requests, memory, stdout } = measureCliThroughProxy(proxy, args);
    assert.equal(stdout.match(/part-\d/g)!.length, 10_000);
    const targetText = maxTimeMs ? `${formatMs(maxTimeMs)}${time > maxTimeMs ? ', missed' : ''}` : '';
    printRow(name, formatMs(time), targetText, requests.toLocaleString('en'), memory);
  }
  await proxy.stop();
}

export async function benchmarkS3() {
  if (!MINIO) return console.log('\nTiming S3 needs MinIO.');
  const server = await startS3();
  try {
    await server.putObjects('bench', {});
    // Upload as a stream, because a child process's peak memory starts at its parent's.
    const Body = fs.createReadStream(getDataPath('1GB'));
    await server.client.send(new PutObjectCommand({ Bucket: 'bench', Key: '1GB', Body }));
    await benchmarkCounting(server.endpoint);
    const keys = Array.from(
      { length: 10_000 },
      (_, index) => `table/dt=${Math.floor(index / 10)}/part-${index % 10}`,
    );
    await server.putObjects('bench', Object.fromEntries(keys.map((key) => [key, `${key}\n`])));
    await benchmarkPlanning(server.endpoint);
  } finally {
    await server.stop();
  }
}
