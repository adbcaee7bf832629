package dev.treadle.internal.control;

import java.io.IOException;

/** The commands of the control socket. Each runs on a platform thread of its own, so it needs no P. */
final class Commands {
    private Commands() {}

    /** The client is shown the message of whatever this throws. */
    static void run(String name, Request request) throws IOException {
        switch (name) {
            case "ping" -> request.out().flush();
            default -> throw new IllegalArgumentException("its version of Treadle has no command " + name);
        }
    }
}
