package org.slf4j.impl;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.function.Consumer;
import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.helpers.NOPLogger;

/**
 * Where SLF4J looks for its loggers. A consumer that resets an offset tells only its log, so that one logger is
 * listened to. All the others stay silent.
 */
public class StaticLoggerBinder {
    /** Hears what a consumer logs about its fetches, on the thread that polls it. */
    public static final ThreadLocal<Consumer<String>> FETCH_LOG = ThreadLocal.withInitial(() -> message -> {});

    public static StaticLoggerBinder getSingleton() {
        return new StaticLoggerBinder();
    }

    public ILoggerFactory getLoggerFactory() {
        return name -> name.endsWith(".FetchCollector") ? fetchLogger() : NOPLogger.NOP_LOGGER;
    }

    public String getLoggerFactoryClassStr() {
        return getClass().getName();
    }

    private static Logger fetchLogger() {
        InvocationHandler handler = (logger, method, arguments) -> {
            if (method.getName().equals("isInfoEnabled")) return true;
            if (method.getName().equals("info")) FETCH_LOG.get().accept(Arrays.deepToString(arguments));
            return method.invoke(NOPLogger.NOP_LOGGER, arguments);
        };
        return (Logger) Proxy.newProxyInstance(Logger.class.getClassLoader(), new Class<?>[] {Logger.class}, handler);
    }
}
