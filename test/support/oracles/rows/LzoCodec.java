package com.hadoop.compression.lzo;

/**
 * Parquet loads its LZO codec by this class name. This pure-Java class replaces hadoop-lzo's, which needs a
 * native library.
 */
public class LzoCodec extends io.airlift.compress.lzo.LzoCodec {}
