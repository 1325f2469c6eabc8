export const PARQUET_MAGIC = 'PAR1';
/** The magic bytes of a Parquet file with an encrypted footer. */
export const ENCRYPTED_MAGIC = 'PARE';
