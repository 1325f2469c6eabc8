package inputformat.bridge.protocol;

import java.util.List;
import java.util.Map;

/** The job's user name, delegation tokens and S3A properties, from runtimes/jvm/credentials.ts. */
public final class JobCredentials extends ProtocolMessage {

  public String user;
  public List<DelegationToken> tokens;
  public Map<String, String> s3a;

  /** A delegation token for the server at `root`. */
  public static final class DelegationToken extends ProtocolMessage {

    public String root;
    public String token;
  }
}
