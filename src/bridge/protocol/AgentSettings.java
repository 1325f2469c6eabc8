package inputformat.bridge.protocol;

/**
 * The Java agent's options, which runtimes/jvm/agent.ts passes in the INPUTFORMAT_AGENT environment variable.
 */
public final class AgentSettings extends ProtocolMessage {

  public boolean allowWrites;
  public boolean isDriver;
  public String directory;
  public long limitBytes;
  public String hookCacheDirectory;

  public static AgentSettings fromEnvironment() {
    return bindMembers(JsonParser.parseObject(System.getenv("INPUTFORMAT_AGENT")), AgentSettings.class);
  }
}
