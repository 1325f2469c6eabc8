export const AVRO_MAGIC = 'Obj\x01';
