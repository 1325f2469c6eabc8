package inputformat.bridge.files;

import inputformat.bridge.protocol.FailureException;
import inputformat.bridge.protocol.JobCredentials;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hadoop.security.token.TokenIdentifier;

/**
 * Passes a user name and delegation tokens to Hadoop's WebHDFS client. This class references no HDFS class,
 * since HDFS may be missing from the class path.
 */
public final class WebHdfsCredentials {

  /** Hadoop's original login user while `setUser` has replaced it, or null. */
  private static UserGroupInformation originalUser;

  /** The current job's delegation tokens, which are sent to Spark's executors. */
  public static volatile List<JobCredentials.DelegationToken> tokens;

  private WebHdfsCredentials() {}

  /**
   * Sets Hadoop's login user to `name`, or restores the original user if `name` is null. With Kerberos, a
   * name does not authenticate, so the login user is unchanged.
   */
  public static void setUser(String name) throws IOException {
    if (originalUser != null) UserGroupInformation.setLoginUser(originalUser);
    originalUser = null;
    if (name == null || UserGroupInformation.isSecurityEnabled()) return;
    UserGroupInformation loginUser = UserGroupInformation.getLoginUser();
    UserGroupInformation realUser = loginUser.getRealUser() == null ? loginUser : loginUser.getRealUser();
    if (realUser.getUserName().equals(name)) return;
    UserGroupInformation user = UserGroupInformation.createRemoteUser(name);
    user.addCredentials(loginUser.getCredentials());
    originalUser = loginUser;
    UserGroupInformation.setLoginUser(user);
  }

  /**
   * Adds `delegationTokens` to the current user. The client sends a token only if its kind and service match
   * the server, so the kind and the service are derived from the token's `root`.
   */
  public static void addTokens(List<JobCredentials.DelegationToken> delegationTokens, JobConf conf)
    throws IOException, FailureException {
    tokens = delegationTokens;
    for (JobCredentials.DelegationToken delegationToken : delegationTokens) {
      Token<TokenIdentifier> decodedToken = decodeToken(delegationToken);
      URI server = new Path(delegationToken.root).toUri();
      Text kind = new Text(
        server.getScheme().equalsIgnoreCase("swebhdfs") ? "SWEBHDFS delegation" : "WEBHDFS delegation"
      );
      Text service;
      try (FileSystem fileSystem = FileSystem.newInstance(server, conf)) {
        service = new Text(fileSystem.getCanonicalServiceName());
      }
      UserGroupInformation.getCurrentUser().addToken(
        service,
        new Token<>(decodedToken.getIdentifier(), decodedToken.getPassword(), kind, service)
      );
    }
  }

  private static Token<TokenIdentifier> decodeToken(JobCredentials.DelegationToken delegationToken)
    throws FailureException {
    Token<TokenIdentifier> token = new Token<>();
    try {
      token.decodeFromUrlString(delegationToken.token);
      return token;
    } catch (IOException | RuntimeException | OutOfMemoryError ignored) {
      // A malformed token can cause an OutOfMemoryError, because Hadoop does not validate its length prefix.
      throw new FailureException("bad-token", delegationToken.root);
    }
  }
}
