package dev.treadle.cli;

import dev.treadle.internal.config.JdkModules;
import dev.treadle.internal.config.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.Properties;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The root of the {@code treadle} command. A new command is a class in the list of subcommands. */
@Command(
        name = "treadle",
        description = "Go's goroutine scheduler for the JVM.",
        synopsisSubcommandLabel = "COMMAND",
        scope = ScopeType.INHERIT,
        mixinStandardHelpOptions = true,
        versionProvider = TreadleCommand.Version.class,
        subcommands = {
            ScriptCommand.Run.class,
            ScriptCommand.Test.class,
            ScriptCommand.Bench.class,
            ScriptCommand.Stress.class,
            ScriptCommand.Home.class,
            PsCommand.class,
            Inquiry.Doctor.class,
            TopCommand.class,
            Inquiry.Dump.class,
            Inquiry.Leaks.class,
            Inquiry.SchedTrace.class,
            Inquiry.Metrics.class,
            ProfileCommand.class,
            TraceCommand.class,
            ViewCommand.class
        })
public final class TreadleCommand {
    private TreadleCommand() {}

    /** It is public for the jar's entry only, and may change in any release. */
    public static void main(String[] args) {
        try {
            System.exit(new CommandLine(new TreadleCommand())
                    .setExpandAtFiles(false)
                    .setParameterExceptionHandler((misuse, _) -> report(misuse))
                    .setExecutionExceptionHandler((thrown, _, _) -> {
                        if (!(thrown instanceof Failure)) throw thrown;
                        return fail(String.valueOf(thrown.getMessage()));
                    })
                    .execute(args));
        } catch (LinkageError e) {
            String missing = JdkModules.explain(e);
            if (missing == null) throw e;
            System.exit(fail(missing));
        }
    }

    private static int fail(String message) {
        System.err.println("treadle: " + Text.inert(message));
        return CommandLine.ExitCode.SOFTWARE;
    }

    private static int report(ParameterException misuse) {
        CommandLine command = misuse.getCommandLine();
        PrintWriter err = command.getErr();
        err.println("treadle: " + Text.inert(String.valueOf(misuse.getMessage())));
        if (!UnmatchedArgumentException.printSuggestions(misuse, err)) command.usage(err);
        return CommandLine.ExitCode.USAGE;
    }

    static final class Version implements IVersionProvider {
        private static final String BUILD = "/META-INF/maven/dev.treadle/treadle-cli/pom.properties";

        @Override
        public String[] getVersion() throws IOException {
            var build = new Properties();
            try (InputStream in = Version.class.getResourceAsStream(BUILD)) {
                build.load(Objects.requireNonNull(in, BUILD));
            }
            return new String[] {
                "Treadle " + build.getProperty("version"),
                "JDK " + Runtime.version() + " in " + System.getProperty("java.home")
            };
        }
    }
}
