export { inspectAvro } from './inspection';
export { AvroRecordReader } from './record-reader';
