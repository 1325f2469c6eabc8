package inputformat.bridge.protocol;

import java.util.List;

/** The user's class path and source roots, as resolved by runtimes/jvm/classpath/find-classpath.ts. */
public final class Classpath extends ProtocolMessage {

  public List<String> jars;
  public List<String> directories;
  public List<String> sourceRoots;
  public String encoding = "UTF-8";
}
