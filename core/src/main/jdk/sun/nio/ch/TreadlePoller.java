package sun.nio.ch;

import java.io.IOException;
import java.util.function.IntPredicate;

/** Passes each call to one of the JDK's pollers, but for the waits that Treadle takes. */
final class TreadlePoller extends Poller {
    private final Poller original;
    private final IntPredicate begin;
    private final IntPredicate end;

    TreadlePoller(Poller original, IntPredicate begin, IntPredicate end) {
        this.original = original;
        this.begin = begin;
        this.end = end;
    }

    @Override
    void implRegister(int descriptor) throws IOException {
        if (!begin.test(descriptor)) original.implRegister(descriptor);
    }

    @Override
    void implDeregister(int descriptor, boolean polled) {
        if (!end.test(descriptor)) original.implDeregister(descriptor, polled);
    }

    @Override
    int poll(int timeout) throws IOException {
        return original.poll(timeout);
    }

    @Override
    int fdVal() {
        return original.fdVal();
    }
}
