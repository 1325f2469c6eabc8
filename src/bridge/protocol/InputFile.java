package inputformat.bridge.protocol;

/** The path, length and block size of an input file, as in common/data/splits.ts. */
public final class InputFile extends ProtocolMessage {

  public String path;
  public long length;
  public long blockSize;
}
