/** The bits of one bzip2 block, beginning `shift` bits into `bytes`. */
export interface CompressedBzip2Block {
  bytes: Uint8Array;
  shift: number;
  bitLength: number;
}
