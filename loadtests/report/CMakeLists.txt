looplab_layer(report
              SOURCES blocker_list.cpp chart_data.cpp comparison_report.cpp report.cpp
                      result_report.cpp table.cpp
              USES verdict)

looplab_embed(looplab_report chart_js ${CHART_JS})
looplab_embed(looplab_report charts_js charts.js)
looplab_embed(looplab_report report_css report.css)
