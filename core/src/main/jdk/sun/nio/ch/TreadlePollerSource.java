package sun.nio.ch;

import java.io.IOException;
import java.util.function.UnaryOperator;

/** The JDK's provider of pollers, but with each of them wrapped. */
final class TreadlePollerSource extends DefaultPollerProvider {
    // Set before the JDK is given the instance.
    private UnaryOperator<Poller> readers;
    private UnaryOperator<Poller> writers;

    /** Sub-pollers would inherit the scheduler of whichever goroutine first waits for a socket. */
    @Override
    Poller.Mode defaultPollerMode() {
        return Poller.Mode.SYSTEM_THREADS;
    }

    @Override
    Poller readPoller(boolean subPoller) throws IOException {
        return readers.apply(super.readPoller(subPoller));
    }

    @Override
    Poller writePoller(boolean subPoller) throws IOException {
        return writers.apply(super.writePoller(subPoller));
    }
}
