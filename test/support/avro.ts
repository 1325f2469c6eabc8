import { Type, type Schema } from 'avsc';

/** Returns an uncompressed Avro container file with all of `rows` in one block. */
export function encodeAvroFile(schema: object, rows: unknown[]) {
  const rowType = Type.forSchema(schema as Schema);
  const block = Buffer.concat(rows.map((row) => rowType.toBuffer(row)));
  const header = Type.forSchema({ type: 'map', values: 'string' }).toBuffer({
    'avro.schema': JSON.stringify(schema),
  });
  const [longType, syncMarker] = [Type.forSchema('long'), Buffer.alloc(16, 7)];
  return Buffer.concat([
    Buffer.from('Obj\x01'),
    header,
    syncMarker,
    longType.toBuffer(rows.length),
    longType.toBuffer(block.length),
    block,
    syncMarker,
  ]);
}
