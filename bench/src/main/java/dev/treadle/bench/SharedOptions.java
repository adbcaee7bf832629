package dev.treadle.bench;

import picocli.CommandLine.Option;

/** The options that {@code treadle bench} and its subcommands all take. */
final class SharedOptions {
    @Option(names = "--smoke", description = "Check the results on one small round. Its figures mean nothing.")
    boolean smoke;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;
}
