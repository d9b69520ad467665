/*
 * loading.h
 *	  How the library was loaded, and whether new sessions will load it.
 */
#ifndef PUSHDOWN_LOADING_H
#define PUSHDOWN_LOADING_H

extern void note_loading(void);
extern const char *library_loader(void);
extern bool was_loaded_by_this_call(void);
extern char *missing_preload_statement(void);

#endif							/* PUSHDOWN_LOADING_H */
