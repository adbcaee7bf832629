package dev.treadle.cli;

import dev.treadle.internal.config.Text;
import java.io.PrintWriter;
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
final class TreadleCommand {
    private TreadleCommand() {}

    static void main(String[] args) {
        System.exit(new CommandLine(new TreadleCommand())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((misuse, _) -> report(misuse))
                .setExecutionExceptionHandler((thrown, command, _) -> {
                    if (!(thrown instanceof Failure)) throw thrown;
                    command.getErr().println("treadle: " + Text.inert(String.valueOf(thrown.getMessage())));
                    return CommandLine.ExitCode.SOFTWARE;
                })
                .execute(args));
    }

    private static int report(ParameterException misuse) {
        CommandLine command = misuse.getCommandLine();
        PrintWriter err = command.getErr();
        err.println("treadle: " + Text.inert(String.valueOf(misuse.getMessage())));
        if (!UnmatchedArgumentException.printSuggestions(misuse, err)) command.usage(err);
        return CommandLine.ExitCode.USAGE;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "Treadle " + TreadleCommand.class.getPackage().getImplementationVersion(),
                "JDK " + Runtime.version() + " in " + System.getProperty("java.home")
            };
        }
    }
}
