package dev.treadle.cli;

import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "trace",
        description = {"Record an execution trace of a running program, for treadle view.", "Ctrl-C ends it early."})
@SuppressWarnings({"FieldCanBeFinal", "NullAway.Init"}) // Picocli sets the fields.
final class TraceCommand implements Runnable {
    private static final int PATIENCE_SECONDS = 10;

    @Mixin
    private Target target = new Target();

    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "The file, such as app.jfr.")
    private Path file;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            converter = Numbers.Millis.class,
            description = "How long to record. By default 5.")
    private long millis = 5000;

    @Override
    public void run() {
        var written = new Semaphore(0);
        try (Connection connection = target.connect("trace", Map.of("millis", String.valueOf(millis)));
                var _ = ProgressLine.start("Recording", millis)) {
            byte[] first = connection.next(); // A program that refuses leaves an old file as it is.
            Runtime.getRuntime().addShutdownHook(new Thread(() -> finishEarly(connection, written)));
            // Write as it comes, so that the trace survives if the program dies meanwhile.
            Output.stream(file, out -> {
                if (first != null) out.write(first);
                try {
                    connection.copyTo(out);
                } catch (Failure e) {
                    throw new Failure(e.getMessage() + " " + file + " has what was recorded until then.");
                }
            });
        } finally {
            written.release();
        }
    }

    private static void finishEarly(Connection connection, Semaphore written) {
        connection.finish();
        try {
            var _ = written.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            // The JVM is exiting anyway.
        }
    }
}
