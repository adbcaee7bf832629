package dev.treadle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.Console;
import java.io.IOException;
import java.util.Map;
import java.util.function.Consumer;
import picocli.CommandLine.Command;

@Command(
        name = "top",
        description = {
            "Show each P, the queues, goroutines' waits and latency, live.",
            "Press q to quit. Without a terminal it prints one screen after another."
        })
final class TopCommand extends Inquiry.Repeating {
    @Override
    Map<String, Object> options() {
        return Map.of("millis", millis, "count", count);
    }

    @Override
    @SuppressWarnings("SystemConsoleNull") // JDK 25 returns null again where there is no terminal.
    public void run() {
        Console console = System.console();
        boolean live = count == Long.MAX_VALUE && console != null && console.isTerminal() && Screen.isCapable();
        if (json) {
            super.run();
        } else if (live) {
            try (Connection connection = connect(Map.of("eager", "true"));
                    var screen = new Screen("treadle top " + target.pid(), connection::close)) {
                showLive(connection, screen);
            } catch (IOException e) {
                throw new Failure("cannot use the terminal", e);
            }
        } else {
            try (Connection connection = connect(Map.of())) {
                forEachScreen(connection, TopCommand::print);
            }
        }
    }

    private static void showLive(Connection connection, Screen screen) {
        try {
            forEachScreen(connection, screen::show);
        } catch (Failure e) {
            if (!screen.hasQuit()) throw e;
        }
    }

    private static void print(String text) {
        try {
            Output.STANDARD.write((text + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new Failure("cannot write the output", e);
        }
    }

    private static void forEachScreen(Connection connection, Consumer<String> action) {
        var text = new ByteArrayOutputStream();
        for (byte[] part = connection.next(); part != null; part = connection.next()) {
            for (byte next : part) {
                if (next == '\f') {
                    action.accept(text.toString(UTF_8));
                    text.reset();
                } else {
                    text.write(next);
                }
            }
        }
    }
}
