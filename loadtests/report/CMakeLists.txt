looplab_layer(report
              SOURCES blocker_list.cpp blocker_words.cpp cause_words.cpp change_words.cpp
                      chart_data.cpp comparison_report.cpp comparison_words.cpp demo_words.cpp
                      doubt_words.cpp finding_words.cpp report.cpp result_report.cpp table.cpp
                      watch_words.cpp
              USES verdict)

looplab_embed(looplab_report chart_js ${CHART_JS})
looplab_embed(looplab_report chart_parts_js chart_parts.js)
looplab_embed(looplab_report charts_js charts.js)
looplab_embed(looplab_report stall_chart_js stall_chart.js)
looplab_embed(looplab_report report_css report.css)
