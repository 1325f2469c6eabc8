// A small fixture file for each container format that is identified by its magic bytes.
import fs from 'node:fs';
import path from 'node:path';
import { INPUTS } from './tools';

const defineContainer = (suffix: string, format: string, name: string) => ({
  suffix,
  format,
  name,
  file: path.join(INPUTS, name),
});

export const CONTAINERS = [
  defineContainer('seq', 'SequenceFileInputFormat', 'writable-int-long.seq'),
  defineContainer('avro', 'AvroKeyInputFormat', 'sales.avro'),
  defineContainer('parquet', 'ParquetInputFormat', 'sales.parquet'),
  defineContainer('orc', 'OrcInputFormat', 'sales.orc'),
];

export const readFixtureBytes = ({ file }: { file: string }) => fs.readFileSync(file);
